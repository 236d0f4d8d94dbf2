# A league with PostgreSQL and TLS. docs/operating/hosting.md shows how to start it.
name: sealcast

services:
  league:
    build: ..
    init: true
    restart: unless-stopped
    stop_grace_period: 45s
    # Only Caddy can reach this port, so only Caddy names the client.
    command:
      [up, --host, 0.0.0.0, --port, "8700", --url, "https://${DOMAIN:?set it in .env}", --trusted-proxy, 0.0.0.0/0]
    environment:
      SEALCAST_DATABASE: postgresql://sealcast@database/sealcast
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      # From .env or the shell, for a league that needs them.
      SEALCAST_RPC:
      SEALCAST_KEYSTORE_PASSWORD:
      SEALCAST_WEBHOOK:
    volumes:
      - league:/league
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sealcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sealcast]
      interval: 5s
      retries: 12

  # It gets the domain's certificate from Let's Encrypt, and renews it.
  caddy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN:?set it in .env}", --to, "league:8700"]
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - certificates:/data

volumes:
  league:
  database:
  certificates:
