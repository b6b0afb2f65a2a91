embedded:
- arg: --acme-http01-solver-image
