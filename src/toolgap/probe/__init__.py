"""Do refusing in text and making a forbidden call run through one pathway of an open model, or two?"""
