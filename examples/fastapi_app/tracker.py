"""Stands for your issue tracker."""

from fastapi import FastAPI


def create_tracker() -> FastAPI:
    app = FastAPI()
    issues = app.state.issues = dict[str, str]()

    @app.put("/issues/{key}")
    async def file(key: str, issue: dict[str, str]) -> None:
        issues[key] = issue["title"]

    @app.get("/issues")
    async def listing() -> dict[str, str]:
        return issues

    return app
