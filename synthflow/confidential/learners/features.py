"""The choice of fixed features for images."""

from typing import Literal

from synthflow.confidential.learners.task import LearnerSettings
from synthflow.public.images import ImageFormat
from synthflow.public.predictors.encoders import Encoder, Pretrained, Scattering, Thumbnail

THUMBNAIL_SIDE = 8

Features = Literal["scattering", "pretrained", "thumbnail"]


class ImageSettings(LearnerSettings):
    features: Features = "scattering"
    """What the network is shown of an image."""
    backbone: str = "timm/resnet18.a1_in1k"
    """For `pretrained`: a public ResNet-18, by its name on Hugging Face or as a .safetensors
    file. It must not have seen these patients."""

    def image_encoder(self, images: ImageFormat) -> Encoder:
        if self.features == "pretrained":
            return Pretrained.load(self.backbone)
        return Scattering() if self.features == "scattering" else Thumbnail(THUMBNAIL_SIDE)
