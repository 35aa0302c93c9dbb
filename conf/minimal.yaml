# A complete config: crawlgate listens on port 8080 and guards this server.
origin: http://127.0.0.1:3000
