"""HTTP: routes, middleware, uploads and problems."""
