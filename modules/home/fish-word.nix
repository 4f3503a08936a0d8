# Text as one word of fish. Unlike other shells, it reads backslashes between single quotes.
lib: text: "'${lib.escape [ "\\" "'" ] text}'"
