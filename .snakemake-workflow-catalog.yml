# For the Snakemake workflow catalogue.
usage:
  software-stack-deployment:
    conda: true
  report: true
