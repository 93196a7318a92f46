//! HTTP routes, live streams, the daemon link and the web app's files.
