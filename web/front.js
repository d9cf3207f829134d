import { showPython } from "./code.js";

showPython("detect/app.py");
