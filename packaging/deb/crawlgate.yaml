# More examples, and the manual: /usr/share/doc/crawlgate
# After a change: systemctl reload crawlgate

# Your application.
origin: http://127.0.0.1:3000

# Behind a web server on this machine:
listen: 127.0.0.1:8080
trusted_proxies: [127.0.0.1]

# Or alone at the edge, in place of those two lines:
# listen: [0.0.0.0:80, {address: "0.0.0.0:443", tls: true}]
# certificates: [{cert: site.pem, key: site.key}]

# access_log: /var/log/crawlgate/access.log
