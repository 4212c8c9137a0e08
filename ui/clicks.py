"""What the browser sends when one of the page's buttons is pressed."""

from pathlib import Path

from gradio.utils import get_upload_folder
from pydantic import BaseModel

from settings import UserError


class UploadedFile(BaseModel):
    """A file that a button has uploaded: its name on the user's machine, and where Gradio put it."""

    name: str
    path: str

    def checked_path(self) -> Path:
        """Return the path, or raise UserError if it is not an upload. A browser could send any path."""
        upload_folder = Path(get_upload_folder())
        real_folder = upload_folder.resolve()
        path = Path(self.path)
        # The drive goes first, since Windows would log in to the host of a network path to resolve it.
        if path.drive in (real_folder.drive, upload_folder.drive):
            real_path = path.resolve()
            if real_path.is_relative_to(real_folder) and real_path.is_file():
                return real_path
        raise UserError(f"{self.name} is no longer on the server. Upload it again.")


class Click(BaseModel):
    """A button's `data-` attributes, with any files that it uploaded and the text in the question box."""

    do: str
    """The name of the action to call."""
    value: str = ""
    run: str = ""
    """The name of the run beside which the button is shown."""
    files: list[UploadedFile] = []
    text: str = ""
