"""The kiosk screen, the admin pages and the API."""
