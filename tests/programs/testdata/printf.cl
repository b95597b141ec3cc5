kernel void say(float x, int n) {
  printf("%d: %s\t%5.2f %c %ld %hd\n", n, "words", x, 'c', 1l << 40, (short)-n);
  printf("%v4hld %.1v3hlf %#v2hhx\n", (int4)(1, 2, 3, n), (float3)(x), (uchar2)(250, n));
}

kernel void lastWords(global int *nowhere) {
  printf("about to fault\n");
  *nowhere = 1;
}

#define TEN "0123456789"
#define HUNDRED TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN
kernel void flood(void) {
  for (int i = 0; i < 20000; i++) printf("%.1s", HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED);
}
