# Writes the files of this folder, from a made-up table: Rscript make.R. It needs haven.
library(haven)
plain <- data.frame(
  id = c("007", "012", "113", "245"), site = factor(c("Köln", "Köln", "Oslo", NA)), dose = c(0.1, 2.5, NA, 4),
  visits = c(1L, NA, 3L, 12L), pain = c(1, 4, 7, 2), day = as.Date(c("2024-01-31", "2024-02-01", NA, "1958-06-02")),
  smoker = factor(c("no", "yes", NA, "no"))
)
write.csv(plain, "trial.csv", row.names = FALSE, na = "")
saveRDS(plain, "trial.rds")
saveRDS(tibble::as_tibble(plain), "tibble.rds", compress = "xz")
save(plain, file = "trial.RData", compress = "bzip2")

spss <- plain
spss$smoker <- labelled_spss(c(0, 1, 9, 0), c(no = 0, yes = 1, refused = 9), na_values = 9)
spss$dose <- labelled_spss(c(0.1, 2.5, -99, 4), na_range = c(-100, -90))
spss$pain <- labelled(plain$pain, c(none = 1, worst = 7))
write_sav(spss, "trial.sav")
write_sav(spss, "trial.zsav", compress = "zsav")
saveRDS(spss, "haven.rds")

stata <- plain
stata$smoker <- labelled(c(0, 1, tagged_na("r"), 0), c(no = 0, yes = 1, refused = tagged_na("r")))
write_dta(stata, "trial.dta")

sas <- transform(plain, site = as.character(site), smoker = as.character(smoker))
write_xpt(sas, "trial.xpt")
sas$smoker <- structure(c(0, 1, tagged_na("R"), 0), format.sas = "SMOKER")
write_sas(sas, "trial.sas7bdat")

others <- data.frame(when = as.POSIXct(c("2024-01-31 23:30:00", NA), tz = "Asia/Tokyo"), ill = c(TRUE, NA), note = c(NA, "x"))
rownames(others) <- c("first", "second")
others$scaled <- scale(c(1, 3), scale = FALSE)
saveRDS(others, "others.rds")
save(plain, others, file = "two.RData")
saveRDS(list(1, "a"), "list.rds")
