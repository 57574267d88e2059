"""What all routes share: routing, middleware, tokens, request bodies and errors."""
