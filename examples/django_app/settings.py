"""A Django project with its own login. Each of Django's groups is a team, and has boards.

    export DJANGO_SETTINGS_MODULE=examples.django_app.settings SECRET_KEY=$(openssl rand -hex 32)
    python -m django migrate
    python -m django shell -c \\
        "User.objects.create_user('ann', password='ann').groups.create(name='web')"
    uvicorn examples.django_app.asgi:application

Then open http://127.0.0.1:8000/.
"""

import os
from pathlib import Path

DOTBOARD_STORE = "sqlite:///boards.db"

SECRET_KEY = os.environ["SECRET_KEY"]
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "examples.django_app.views"
LOGIN_URL = "/login"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "django.db"}}
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent / "templates"],
    }
]
