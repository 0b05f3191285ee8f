"""vocable's own two formats: JSON, and the .vocable file."""
