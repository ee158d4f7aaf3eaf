y(n) = curve(x(n));
