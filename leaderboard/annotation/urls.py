from django.urls import path

from leaderboard.annotation import views

urlpatterns = [
    path("annotate/", views.list_projects, name="annotation_projects"),
    path("annotate/<slug:project>/", views.show_workspace, name="annotation_workspace"),
]
