"""The kiosk screen and the admin pages."""
