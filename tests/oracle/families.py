"""Each family's model as `pixlift export` writes it, and its own library's answers in PyTorch.

Exports are slow, so each is kept in build/families/ until its checkpoint changes. Remove that
folder when the export itself has changed.
"""

import hashlib
import importlib
import json
import multiprocessing
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import timm
import torch
import transformers as hf
from PIL import Image

from tests.harness.families import PHOTOS, thinned
from tests.harness.samples import noise
from tests.oracle import mattes
from tests.oracle.checkpoints import CHECKPOINTS, CLASSIFY, DEPTH, DETECT, SEGMENT, save

ROOT = Path(__file__).parents[2]
WORK = ROOT / "build/families"
MATTE = "background-removal"


def export(checkpoint, out):
    sys.path.append(str(ROOT / "py"))
    importlib.import_module("pixlift.cli.export").export(str(checkpoint), out, precisions=["fp32"])


def exported(checkpoint):
    files = b"".join(path.read_bytes() for path in sorted(checkpoint.iterdir()))
    out = WORK / f"{checkpoint.name}-{hashlib.sha256(files).hexdigest()[:8]}"
    if not out.exists():
        # In a process of its own, so that nothing that it patches can reach PyTorch's answers.
        process = multiprocessing.get_context("fork").Process(target=export, args=(checkpoint, out))
        process.start()
        process.join()
        assert process.exitcode == 0, checkpoint
    return out


def as_published(checkpoint):
    """DETR as older exports have it: with the keys of 2021, and a pixel_mask of 64 by 64."""
    model, out = hf.DetrForObjectDetection.from_pretrained(checkpoint), WORK / checkpoint.name
    inputs = {"pixel_values": torch.zeros(1, 3, 64, 86), "pixel_mask": torch.ones(1, 64, 64).long()}
    free = {"pixel_values": dict.fromkeys((2, 3), torch.export.Dim.AUTO), "pixel_mask": None}
    (out / "onnx").mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        f=out / "onnx/model.onnx",
        kwargs=inputs,
        output_names=["logits", "pred_boxes", "last_hidden_state", "encoder_last_hidden_state"],
        dynamic_shapes=free,
        verbose=False,
    )
    older = {"feature_extractor_type": "DetrFeatureExtractor", "size": 64, "max_size": 106}
    for folder in (checkpoint, out):
        (folder / "preprocessor_config.json").write_text(json.dumps(older))
    shutil.copy(checkpoint / "config.json", out)
    return out


def plain_graph(path):
    """With its weights inside, and without the notes and the names that only a debugger reads."""
    graph = (model := onnx.load(path)).graph
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output):
        del part.metadata_props[:]
        part.ClearField("doc_string")
    for node in graph.node:
        node.ClearField("name")
    return model.SerializeToString()


def files_of(folder):
    for path in sorted(folder.glob("*.json")):
        yield path.name, json.dumps(json.loads(path.read_bytes())).encode()
    yield "onnx/model.onnx", plain_graph(folder / "onnx/model.onnx")


def timm_answer(checkpoint, photo):
    model = timm.create_model(f"local-dir:{checkpoint}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    scores, classes = model(prepare(Image.fromarray(photo))[None])[0].softmax(0).topk(5)
    return torch.stack([scores, classes], dim=1)


def answer(name, checkpoint, photo):
    """Classes are rows of a score and a class, and detections have a box after those."""
    if name == "timm":
        return timm_answer(checkpoint, photo)
    task, class_name, *_ = CHECKPOINTS[name]
    model, sizes = getattr(hf, class_name).from_pretrained(checkpoint), [photo.shape[:2]]
    processor, image = hf.AutoImageProcessor.from_pretrained(checkpoint), Image.fromarray(photo)
    if task == CLASSIFY:
        numbers = {label: number for number, label in model.config.id2label.items()}
        found = hf.pipeline(task, model, image_processor=processor)(image)
        return torch.tensor([(one["score"], numbers[one["label"]]) for one in found])
    outputs = model(**processor(image, return_tensors="pt"))
    if task == DETECT:
        (found,) = processor.post_process_object_detection(outputs, target_sizes=sizes)
        return torch.column_stack([found["scores"], found["labels"], found["boxes"]])
    if task == SEGMENT:
        return processor.post_process_semantic_segmentation(outputs, sizes)[0].byte()
    if task == DEPTH:
        (found,) = processor.post_process_depth_estimation(outputs, sizes)
        return thinned(found["predicted_depth"])
    pooled = outputs.get("pooler_output")
    return outputs.last_hidden_state[0, 0] if pooled is None else pooled.flatten()


def family(name):
    """Its task, its exported folder, and its answer for each photo."""
    checkpoint = WORK / "checkpoints" / name
    if name in mattes.MATTES:
        mattes.export(name, checkpoint)
        answers = [thinned(mattes.matte_of(name, one, n)) for n, one in enumerate(PHOTOS)]
        return MATTE, checkpoint, answers
    save(name, checkpoint)
    task = CLASSIFY if name == "timm" else CHECKPOINTS[name].task
    folder = as_published(checkpoint) if name == "published_detr" else exported(checkpoint)
    return task, folder, [answer(name, checkpoint, photo) for photo in PHOTOS]


def cases():
    torch.set_num_threads(1)  # a fork would hang on its pool of threads
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    for name in (*CHECKPOINTS, "timm", *mattes.MATTES):
        task, folder, answers = family(name)
        for file, content in files_of(folder):
            yield {"family": name, "file": file}, np.frombuffer(content, np.uint8)
        for number, found in enumerate(answers):
            yield {"family": name, "task": task, "photo": number}, found.detach().numpy()
    for old, new in ((1, 1), (2, 3)), ((2, 3), (9, 14)), ((40, 5), (7, 5)), ((9, 90), (12, 1)):
        plane = torch.from_numpy(noise((1, 1, *old), "float32"))
        stretched = torch.nn.functional.interpolate(plane, new, mode="bicubic")
        yield {"family": None, "stretched_from": old}, stretched[0, 0].numpy()
