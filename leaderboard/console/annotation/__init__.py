"""The console's pages of annotation projects."""
