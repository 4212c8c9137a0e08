"""Practice mode: original questions behind a local service that speaks the course API."""

from harness.practice.service import PracticeService

__all__ = ["PracticeService"]
