"""What the browser needs to follow θ by itself: in the app, and on a page of its own."""
