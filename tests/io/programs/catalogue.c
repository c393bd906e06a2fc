/* Writes formats.sas7bcat, which haven cannot: cc catalogue.c -lreadstat && ./a.out > formats.sas7bcat */
#include <readstat.h>
#include <unistd.h>

static ssize_t put(const void *bytes, size_t count, void *unused) { return write(1, bytes, count); }

int main(void) {
  readstat_writer_t *writer = readstat_writer_init();
  readstat_set_data_writer(writer, put);
  readstat_label_set_t *smoker = readstat_add_label_set(writer, READSTAT_TYPE_DOUBLE, "SMOKER");
  readstat_label_double_value(smoker, 0, "no");
  readstat_label_double_value(smoker, 1, "yes");
  return readstat_begin_writing_sas7bcat(writer, NULL) || readstat_end_writing(writer);
}
