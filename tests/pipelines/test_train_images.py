"""Training on images, and predicting."""

import numpy as np
import pytest
from PIL import Image

import synthflow
from synthflow.confidential.predicting import read_images_for
from synthflow.errors import InputError
from synthflow.public.images import ImageFormat
from tests.learning import stripes, train_on_images, write_folder, write_npz
from tests.oracles import DEVICES
from tests.pipelines.test_train import assert_untouched

pytestmark = pytest.mark.usefixtures("inline_sites", "seeded_noise")

CLASSES = ["lying", "upright"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "learner",
    ["dpsgd", {"dpsgd": {"network": "cnn"}}, "pate", {"federated": {"sites": 2}}],
    ids=str,
)
def test_each_learner_tells_the_bars_apart(learner, device, tmp_path):
    images = write_npz(tmp_path / "bars.npz")
    trained = train_on_images(images, tmp_path / "out", learner, device=device)
    predicted = synthflow.predict(trained, images)
    assert (predicted.prediction == ["0", "1"] * 50).mean() == trained.metrics["accuracy"] > 0.9


def test_a_pretrained_network_is_stored_with_the_model(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except Exception:
        pytest.skip("needs Hugging Face")
    images = write_npz(tmp_path / "bars.npz", 200)
    learner = {"dpsgd": {"features": "pretrained"}}
    trained = train_on_images(images, tmp_path / "out", learner, classes=CLASSES)
    monkeypatch.setattr(hub, "hf_hub_download", None)
    assert (synthflow.predict(trained, images).prediction == CLASSES * 50).mean() > 0.9


def test_a_folder_for_each_class(tmp_path):
    folder = write_folder(tmp_path / "images")
    for litter in ".DS_Store", "lying/Thumbs.db", "lying/._000.png":
        (folder / litter).write_bytes(b"litter")
    holdout = write_folder(tmp_path / "test", 20)
    trained = train_on_images(folder, tmp_path / "out", classes=CLASSES, holdout=holdout)

    assert trained.metrics["accuracy"] > 0.9
    assert synthflow.predict(trained, holdout).file[0] == "lying/000.png"
    assert synthflow.predict(trained, holdout / "upright/001.png").prediction.item() == "upright"


def test_a_broken_image_stops_a_run_or_is_left_out(tmp_path):
    folder = write_folder(tmp_path / "images")
    broken = folder / "lying/000.png"
    broken.write_bytes(broken.read_bytes()[:60])
    with pytest.raises(InputError, match=r"1 image cannot be read \(lying/000.png\)"):
        train_on_images(folder, tmp_path / "out")
    assert_untouched(tmp_path / "out")

    trained = train_on_images(folder, tmp_path / "out", on_invalid="repair")
    predicted = synthflow.predict(trained, folder, on_invalid="repair")
    assert predicted.prediction.isna().tolist() == [True] + [False] * 199


def test_an_image_is_read_alike_however_it_was_saved(tmp_path):
    [image] = stripes([0])
    image[0, 0] = 255
    turned = Image.Exif()
    turned[274] = 6  # to be shown a quarter turn to the right
    Image.fromarray(image).save(tmp_path / "plain.png")
    Image.fromarray(image).convert("RGBA").save(tmp_path / "RGBA.PNG")
    Image.fromarray(image).convert("P").save(tmp_path / "palette.bmp")
    Image.fromarray(image.astype(np.uint16) * 16).save(tmp_path / "twelve bits.tiff")
    Image.fromarray(np.rot90(image)).save(tmp_path / "turned.png", exif=turned)
    pixels, _, _ = read_images_for(tmp_path, ImageFormat(12, colour=False), "stop")
    assert len(pixels) == 5
    assert (pixels == image).all()


@pytest.mark.parametrize(
    ("arrays", "keys", "message"),
    [
        ({"train_labels": np.zeros(600, int)}, {}, "a single class"),
        ({"train_labels": None}, {}, "has no array train_labels"),
        ({"train_labels": np.zeros((600, 14), int)}, {}, "one value for each image"),
        ({"train_labels": np.array([None] * 600)}, {}, "holds Python objects"),
        ({"train_images": np.zeros((600, 12, 12))}, {}, "should be uint8"),
        ({"train_labels": np.arange(600) % 3}, {"classes": CLASSES}, "not a listed label"),
        ({}, {"unit": {"patient": "id", "max_rows": 2}}, "has no array train_id"),
        ({}, {"unit": None}, "unit: missing"),
        ({}, {"target": "label"}, "is for tables"),
        ({}, {"learner": "deepinsight"}, "For images, use dpsgd"),
        ({}, {"learner": {"pate": {"features": "scattering"}}}, "student_rows"),
        (
            {},
            {"learner": {"dpsgd": {"features": "pretrained", "backbone": "no.safetensors"}}},
            "cannot load a ResNet-18",
        ),
    ],
)
def test_bad_input_costs_nothing(arrays, keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train_on_images(write_npz(tmp_path / "bars.npz", **arrays), tmp_path / "out", **keys)
    assert_untouched(tmp_path / "out")


@pytest.mark.parametrize("kept", [0, 100, 50_000])
def test_an_archive_that_was_cut_short(kept, tmp_path):
    images = write_npz(tmp_path / "bars.npz")
    images.write_bytes(images.read_bytes()[:kept])
    with pytest.raises(InputError, match="is damaged"):
        train_on_images(images, tmp_path / "out")


def test_a_gap_among_the_labels_does_not_change_how_the_others_are_spelled(tmp_path):
    labels = np.append(np.nan, np.arange(1, 600) % 2)
    images = write_npz(tmp_path / "bars.npz", train_labels=labels)
    trained = train_on_images(images, tmp_path / "out", on_invalid="repair")
    assert {"0", "1"} <= set(trained.manifest.classes)


def test_a_linked_folder_is_read_once(tmp_path):
    folder = write_folder(tmp_path / "images")
    (folder / "upright").rename(tmp_path / "elsewhere")
    (folder / "upright").symlink_to(tmp_path / "elsewhere")
    (folder / "lying/loop").symlink_to(folder)
    assert len(read_images_for(folder, ImageFormat(12, colour=False), "stop")[0]) == 200


def test_no_decoder_speaks_of_a_patients_file(tmp_path, capfd, caplog):
    folder = write_folder(tmp_path / "images", 4)
    Image.fromarray(stripes([0])[0]).save(folder / "lying/odd.tiff", compression="tiff_lzw")
    content = (folder / "lying/odd.tiff").read_bytes()
    (folder / "lying/odd.tiff").write_bytes(content[:10] + b"\xff" * 30 + content[40:])
    with caplog.at_level("DEBUG"), pytest.raises(InputError, match="1 image cannot be read"):
        read_images_for(folder, ImageFormat(12, colour=False), "stop")
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_a_part_of_the_real_images_cannot_teach_the_student(tmp_path):
    folder = write_folder(tmp_path / "images")
    with pytest.raises(InputError, match="are the real rows"):
        train_on_images(folder, tmp_path / "out", "pate", student_rows=folder / "lying")
    assert_untouched(tmp_path / "out")


def test_an_empty_folder(tmp_path):
    (tmp_path / "images").mkdir()
    with pytest.raises(InputError, match="holds no"):
        train_on_images(tmp_path / "images", tmp_path / "out")
