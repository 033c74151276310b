"""The shipped model store: `<name>/<version>/` holds weights and a manifest."""
