"""The `netglass` command's entry point."""


def main() -> None:
    try:  # Ctrl-C may come while the command is still being imported.
        from netglass import cli

        cli.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
