// OpenCV.js on the steps round a model. Its inputs are in its heap already, and it reuses its Mats.
import { cv } from "./peers.js";

/** `input` gives one of the INPUTS in pipelines.py, as a typed array. */
export function pipelinePeers(input) {
  const rgb = cv.matFromArray(1080, 1920, cv.CV_8UC3, input("rgb"));
  const into = (out, work) => ({
    run() {
      work(out);
      return out.data;
    },
  });
  const logitPlanes = () =>
    Array.from({ length: 21 }, (_, k) =>
      cv.matFromArray(128, 128, cv.CV_32F, input("logits").subarray(k << 14, (k + 1) << 14)),
    );
  const hd = new cv.Size(1280, 720);

  return {
    faces() {
      const [all, batch] = [input("faces"), new cv.Mat(16 * 112, 112, cv.CV_8UC3)];
      const faces = Array.from({ length: 16 }, (_, i) => ({
        matrix: cv.matFromArray(2, 3, cv.CV_64F, all.subarray(6 * i, 6 * i + 6)),
        row: batch.rowRange(112 * i, 112 * (i + 1)),
      }));
      return into(batch, () => {
        for (const { matrix, row } of faces) cv.warpAffine(rgb, row, matrix, new cv.Size(112, 112));
      });
    },
    page() {
      const matrix = cv.matFromArray(3, 3, cv.CV_64F, input("page"));
      return into(new cv.Mat(), (out) =>
        cv.warpPerspective(rgb, out, matrix, new cv.Size(1400, 1000)),
      );
    },
    blur: () =>
      into(new cv.Mat(), (out) =>
        cv.GaussianBlur(rgb, out, new cv.Size(0, 0), 12, 12, cv.BORDER_REPLICATE),
      ),
    regions() {
      const mask = cv.matFromArray(960, 960, cv.CV_8U, input("mask"));
      const [labels, stats, centres] = [new cv.Mat(), new cv.Mat(), new cv.Mat()];
      return {
        run() {
          cv.connectedComponentsWithStats(mask, labels, stats, centres, 8);
          return labels.data32S;
        },
        // It numbers regions by blocks of two rows, and we do by reading order.
        values(found) {
          const numbers = new Map([[0, 0]]);
          for (const label of found) if (!numbers.has(label)) numbers.set(label, numbers.size);
          return found.map((label) => numbers.get(label));
        },
      };
    },
    labelsByPlanes() {
      const [first, ...rest] = logitPlanes();
      const [best, plane, wins] = [new cv.Mat(), new cv.Mat(), new cv.Mat()];
      return into(new cv.Mat(720, 1280, cv.CV_8U), (labels) => {
        labels.data.fill(0);
        cv.resize(first, best, hd);
        rest.forEach((logits, k) => {
          cv.resize(logits, plane, hd);
          cv.compare(plane, best, wins, cv.CMP_GT);
          cv.max(plane, best, best);
          labels.setTo([k + 1, 0, 0, 0], wins);
        });
      });
    },
    labelsByChannels() {
      const [planes, small, large] = [new cv.MatVector(), new cv.Mat(), new cv.Mat()];
      for (const plane of logitPlanes()) planes.push_back(plane);
      const labels = new Int32Array(1280 * 720);
      return {
        run() {
          cv.merge(planes, small);
          cv.resize(small, large, hd);
          const values = large.data32F;
          for (let i = 0, at = 0; i < labels.length; i++, at += 21) {
            let best = 0;
            for (let k = 1; k < 21; k++) if (values[at + k] > values[at + best]) best = k;
            labels[i] = best;
          }
          return labels;
        },
      };
    },
  };
}
