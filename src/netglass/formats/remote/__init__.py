"""Models behind a URL. Only `urls` is imported unless the user gives one."""
