#!/usr/bin/env Rscript
# Fits a mixed model to one measure of a report's tidy.csv, and prints its fixed effects.
#
# Usage: Rscript mixed_model.R TIDY.csv MEASURE FORMULA
#   Rscript mixed_model.R report/tidy.csv duration_ms \
#       'value ~ genotype * factor(age) + sex + (1 | litter) + (1 | animal)'
#
# For a rate, fit the counts: give the measure "calls", and the formula then gets the time listened
# as an offset, with a negative binomial error. It needs the package lme4.

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 3) stop("give TIDY.csv, a measure and a formula", call. = FALSE)
tidy <- read.csv(arguments[1], colClasses = c(animal = "character"))
rows <- tidy[tidy$measure == arguments[2], ]
if (!nrow(rows)) stop("the measures are: ", toString(unique(tidy$measure)), call. = FALSE)

# The rows come in the report's order, which gives each factor the report's reference. A leading
# apostrophe only keeps spreadsheets from reading a value such as +/+ as a formula.
for (name in names(Filter(is.character, rows))) {
  values <- sub("^'", "", rows[[name]])
  rows[[name]] <- factor(values, unique(values))
}
level <- function(values) as.numeric(gsub("[^0-9.]", "", values))

formula <- as.formula(arguments[3])
model <- if (arguments[2] == "calls") {
  lme4::glmer.nb(update(formula, . ~ . + offset(log(listened_s / 60))), rows)
} else {
  lme4::lmer(formula, rows)
}
write.csv(coef(summary(model)), stdout())
