from django.http import HttpResponse
from django.urls import path

from leaderboard.server import urls
from leaderboard.server.urls import handler403, handler404, handler500  # noqa: F401

urlpatterns = [path("trivial/", lambda request: HttpResponse("ok")), *urls.urlpatterns]
