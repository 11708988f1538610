"""The organiser's pages under /console/. They call the same services as the commands."""
