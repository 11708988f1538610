from django.contrib import admin
from django.urls import include, path

admin.site.site_header = admin.site.site_title = "EASG Leaderboard organisers"
admin.site.enable_nav_sidebar = False  # The lists need the width.

urlpatterns = [
    path("api/v1/", include("leaderboard.accounts.api.urls")),
    path("api/v1/", include("leaderboard.annotation.api.urls")),
    path("api/v1/", include("leaderboard.api.urls")),
    path("", include("leaderboard.accounts.urls")),
    path("", include("leaderboard.annotation.urls")),
    path("console/annotation/", include("leaderboard.console.annotation.urls")),
    path("console/", include("leaderboard.console.urls")),
    path("admin/", admin.site.urls),
    path("", include("leaderboard.pages.urls")),
]

handler403 = "leaderboard.pages.views.errors.handle_permission_denied"
handler404 = "leaderboard.pages.views.errors.handle_not_found"
handler500 = "leaderboard.server.errors.handle_server_error"
