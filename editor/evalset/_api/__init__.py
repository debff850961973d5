"""The classes and functions that `import evalset` offers."""
