"""What an assignment's notebook calls. The `explorl` command does the rest."""

from explorl.coursework.checks import check, hidden, personal

__all__ = ["check", "hidden", "personal"]
