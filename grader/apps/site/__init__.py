"""The static page that grades in the browser: building it here, and running it there."""
