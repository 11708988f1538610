"""Annotation projects: from videos, through the tasks of their members, to a hidden split."""
