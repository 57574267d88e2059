# Prints the CPU seconds of each of several fits: c50_fit.R FILE.csv REPEATS NOMINAL_COLUMN...
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], na.strings = "", check.names = FALSE)
nominal <- arguments[-(1:2)]
table[nominal] <- lapply(table[nominal], factor)
invisible(loadNamespace("C50"))
for (attempt in seq_len(as.integer(arguments[2]))) {
  spent <- system.time(model <- C50::C5.0(table[-ncol(table)], table[[ncol(table)]]))
  stopifnot(model$size > 1)
  cat(spent[["user.self"]] + spent[["sys.self"]], "\n")
}
