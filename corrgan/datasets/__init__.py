"""From files of series to windows, subjects and splits."""
