"""The Learn page's lessons and sandbox: small, seeded experiments on the library itself."""
