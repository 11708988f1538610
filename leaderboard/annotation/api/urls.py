from django.urls import include, path

from leaderboard.annotation.api import media, tasks

app_name = "annotation-api"

project_urlpatterns = [
    path("claim/", tasks.ClaimView.as_view(), name="claim"),
    path("tasks/<int:id>/", tasks.TaskView.as_view(), name="task"),
    path("tasks/<int:id>/draft/", tasks.DraftView.as_view(), name="draft"),
    path("tasks/<int:id>/lease/", tasks.LeaseView.as_view(), name="lease"),
    path("tasks/<int:id>/release/", tasks.ReleaseView.as_view(), name="release"),
    path("vocabulary/", tasks.VocabularyView.as_view(), name="vocabulary"),
    path("progress/", tasks.ProgressView.as_view(), name="progress"),
    path("actions/<uuid:action>/frames/<str:frame>/", media.KeyFrameView.as_view(), name="key-frame"),
    path("actions/<uuid:action>/video/", media.ExcerptView.as_view(), name="excerpt"),
    path("clips/<int:clip>/video/", media.PreviewView.as_view(), name="preview"),
    path("clips/<int:clip>/frames/<int:number>/", media.PreviewFrameView.as_view(), name="preview-frame"),
]

urlpatterns = [path("annotation/<slug:project>/", include(project_urlpatterns))]
