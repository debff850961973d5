"""Three-way merging of sets, as a git merge driver needs it."""
