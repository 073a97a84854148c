"""Systems that adapt a universal background model (UBM) to each speaker: GMM-UBM and the committee."""
