"""Source files for `vecbench run --kernel`."""

SIGNATURE = "const float* a, const float* b, float* c, int n"
INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
PLAIN = INDEX + " if (i < n) c[i] = a[i] + b[i];"


def kernel(body=PLAIN, name="vectorAdd", signature=SIGNATURE):
    return f"__global__ void {name}({signature}) {{\n  {body}\n}}\n"


def tutorial(source=kernel(), launch="vectorAdd"):
    """Returns a whole program around a kernel, as a tutorial would have it."""
    return f"""#include <cuda_runtime.h>
#include <stdio.h>

#include <iostream>
#include <vector>

{source}
int main() {{
  const int n = 1 << 20;
  std::vector<float> host(n, 1.0f);
  float *a, *b, *c;
  for (float** array : {{&a, &b, &c}}) cudaMalloc(array, n * sizeof(float));
  cudaMemcpy(a, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  {launch}<<<(n + 255) / 256, 256>>>(a, b, c, n);
  std::cout << "main ran" << std::endl;
}}
"""


def write(folder, source, name="my_add.cu"):
    (folder / name).write_text(source)
    return folder / name
