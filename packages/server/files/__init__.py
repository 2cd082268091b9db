"""Uploads and downloads: their checks, their images, and the removal of unused files."""
