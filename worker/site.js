export const hasOnnx = false;
