"""A bilinear grid sampler with both gradients: grid_sample(input, grid, align_corners=False), with zero padding."""

import jitops

grid_sampler = jitops.op(
    "grid_sampler(image: T[N, C, H, W], grid: U[N, OH, OW, 2]) -> (out: T[N, C, OH, OW])",
    helpers="""
    // Calls visit(y, x, weight, d weight / d gx, d weight / d gy) for each of a point's pixels inside the image.
    template <class U, class Visit> void for_each_tap(U gx, U gy, long H, long W, Visit visit) {
      const U x = ((gx + 1) * W - 1) / 2, y = ((gy + 1) * H - 1) / 2;
      for (int tap = 0; tap < 4; ++tap) {
        const U column = floor(x) + tap % 2, row = floor(y) + tap / 2;
        const U wx = 1 - abs(x - column), wy = 1 - abs(y - row);
        if (column >= 0 && column < W && row >= 0 && row < H)
          visit(long(row), long(column), wx * wy, (tap % 2 ? wy : -wy) * W / 2, (tap / 2 ? wx : -wx) * H / 2);
      }
    }""",
    over="n, c, i, j",
    body="""
    T sum = 0;
    for_each_tap(grid(n, i, j, 0), grid(n, i, j, 1), H, W, [&](long y, long x, U weight, U, U) {
      sum += weight * image(n, c, y, x);
    });
    out(n, c, i, j) = sum;""",
    backward="""
    const T grad = grad_out(n, c, i, j);
    U along_x = 0, along_y = 0;
    for_each_tap(grid(n, i, j, 0), grid(n, i, j, 1), H, W, [&](long y, long x, U weight, U by_x, U by_y) {
      grad_image.add(n, c, y, x, weight * grad);
      along_x += by_x * image(n, c, y, x), along_y += by_y * image(n, c, y, x);
    });
    grad_grid.add(n, i, j, 0, grad * along_x);
    grad_grid.add(n, i, j, 1, grad * along_y);""",
)
