"""The attachments that a judge can look at."""

import base64
import mimetypes
from dataclasses import dataclass

from sgieval.errors import InvalidSubmission
from sgieval.schemas import Submission

# The formats that both OpenAI and Anthropic take. Datasets often store an image with no name, or a wrong one.
_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


@dataclass(frozen=True)
class Image:
    media_type: str
    data: str
    """In base64."""


def images_of(submission: Submission) -> list[Image]:
    images = []
    for number, attachment in enumerate(submission.attachments):
        head = base64.b64decode(attachment.data[:16])
        kind = next((kind for signature, kind in _SIGNATURES.items() if head.startswith(signature)), None)
        if kind and (kind != "image/webp" or head.endswith(b"WEBP")):
            images.append(Image(kind, attachment.data))
        elif (mimetypes.guess_type(attachment.name)[0] or "").startswith("image/"):
            problem = f"{attachment.name} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those"
            raise InvalidSubmission(f"attachments.{number}", problem)
    return images
