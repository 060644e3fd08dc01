"""The services that change a site. The command, the pages, the door and Python all go through them."""
