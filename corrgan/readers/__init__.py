"""From cells and arrays to recordings: roles, fields, dates, instruments and Yahoo."""
