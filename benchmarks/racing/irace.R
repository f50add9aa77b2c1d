# Runs irace for irace.py. Each run is a line on standard output, answered on standard input.
suppressPackageStartupMessages(library(irace))
arguments <- commandArgs(trailingOnly = TRUE)
answers <- file("stdin", "r")

say <- function(...) {
  cat("\n@", ..., "\n")
  flush(stdout())
}

parameters <- readParameters(arguments[1])
spelled <- function(configuration) as.character(unlist(configuration[parameters$names]))

runner <- function(experiment, scenario) {
  bound <- if (is.null(experiment$bound) || is.na(experiment$bound)) Inf else experiment$bound
  say("run", experiment$instance, experiment$seed, bound, spelled(experiment$configuration))
  answer <- as.numeric(strsplit(readLines(answers, 1), " ")[[1]])
  list(cost = answer[1], time = answer[2])
}

options <- strsplit(arguments[-(1:3)], "=")
scenario <- c(
  list(
    parameters = parameters, configurationsFile = arguments[2], targetRunner = runner,
    instances = as.character(seq_len(as.integer(arguments[3])) - 1), logFile = "", quiet = TRUE
  ),
  setNames(lapply(options, function(each) as.numeric(each[2])), sapply(options, `[`, 1))
)
say("pick", spelled(irace(scenario)[1, ]))
