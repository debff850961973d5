"""Three-way merging of sets, for the git merge driver."""
